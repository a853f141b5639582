from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analysis", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="wording",
            field=models.JSONField(default=dict, help_text="The review's title, outcome and units when the run began."),
        ),
        migrations.AddField(
            model_name="run",
            name="record",
            field=models.TextField(
                blank=True, help_text="Once finished, the Record: its verdict, answer, methods and hashes."
            ),
        ),
        migrations.AlterField(
            model_name="piece",
            name="step",
            field=models.CharField(max_length=255, help_text="The name of the step."),
        ),
    ]
