from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audits", "0003_strikes"),
    ]

    operations = [
        migrations.AddField(
            model_name="ledgercheck",
            name="is_whole",
            field=models.BooleanField(default=True),
        ),
    ]
