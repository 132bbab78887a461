import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("registry", "0005_inconclusive"),
    ]

    operations = [
        migrations.AddField(
            model_name="finding",
            name="kept_apart",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="findingnote",
            name="result_id",
            field=models.BigIntegerField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="findingnote",
            name="result_type",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="findingnote",
            name="results",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="findingnote",
            name="source",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="retrainingtask",
            name="agreement",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="registry.agreement",
            ),
        ),
        migrations.AddField(
            model_name="retrainingtask",
            name="is_void",
            field=models.BooleanField(default=False, verbose_name="void"),
        ),
    ]
