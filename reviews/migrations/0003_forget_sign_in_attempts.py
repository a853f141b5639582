from typing import Any

from django.db import migrations


def forget(apps: Any, schema_editor: Any) -> None:
    """Format 1 kept the addresses and links of failed sign-ins as they were."""
    apps.get_model("axes", "AccessAttempt").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("reviews", "0002_format_2"), ("axes", "0010_accessattemptexpiration")]

    operations = [migrations.RunPython(forget)]
