from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analysis", "0001_initial")]

    operations = [
        migrations.AddField(model_name="dataset", name="simulated", field=models.BooleanField(default=False)),
        migrations.CreateModel(
            name="KnownMissing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("sizes", models.JSONField(help_text="The people on each treatment.")),
                (
                    "review",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="known_missing", to="reviews.review"),
                ),
            ],
        ),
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
