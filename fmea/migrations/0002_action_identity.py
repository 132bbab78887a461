import django.db.models.deletion
from django.db import migrations, models

import fmea.models.fields


class Migration(migrations.Migration):
    dependencies = [("fmea", "0001_initial")]

    # Rows that exist get no identity, so that their actions are still known by their wording.
    operations = [
        migrations.AddField(
            model_name="failuremode",
            name="action_identity",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.AlterField(
            model_name="failuremode",
            name="action_identity",
            field=models.CharField(blank=True, default=fmea.models.fields.new_key, max_length=64),
        ),
        migrations.AlterField(
            model_name="control",
            name="by_check",
            field=models.ForeignKey(
                blank=True,
                help_text="When it fails, its finding gives the reaction below.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="monitoring.check",
                verbose_name="check",
            ),
        ),
    ]
