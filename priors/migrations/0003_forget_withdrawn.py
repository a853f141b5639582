from typing import Any

from django.db import migrations

from priors.withdrawal import forget_withdrawn


def forget(apps: Any, schema_editor: Any) -> None:
    forget_withdrawn(apps.get_model("priors", "FrozenSet").objects.all())


class Migration(migrations.Migration):
    dependencies = [("priors", "0002_format_2")]

    operations = [migrations.RunPython(forget)]
