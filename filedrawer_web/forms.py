"""The base classes of every form."""

from collections.abc import Iterator, Sequence
from typing import Any

from django import forms
from django.db import models
from django.forms.formsets import ManagementForm


class Form(forms.Form):
    use_required_attribute = False


class ModelForm[M: models.Model](forms.ModelForm):
    use_required_attribute = False
    instance: M

    def columns(self) -> list[str]:
        """Those that the form may change."""
        own = {field.name for field in self.instance._meta.fields}
        return [name for name, field in self.fields.items() if name in own and not field.disabled]

    def save(self, commit: bool = True) -> M:
        """Writes only its own columns, so that it cannot undo a change made elsewhere since the row was read."""
        instance = super().save(commit=False)
        if commit:
            instance.save(update_fields=self.columns() if instance.pk else None)
        return instance


class _OnePerItem(forms.BaseFormSet):
    items: Sequence[Any]

    def get_form_kwargs(self, index: int | None) -> dict[str, Any]:
        return super().get_form_kwargs(index) | {"item": self.items[index or 0]}

    def initial_form_count(self) -> int:
        return len(self.items)

    total_form_count = initial_form_count

    def clean(self) -> None:
        if self.management_form.cleaned_data.get("TOTAL_FORMS") != len(self.items):
            raise forms.ValidationError("This page is out of date. Check every answer, then save again.")


class WithRows(forms.BaseForm):
    """A form that also has formsets. Their errors are its own, so it is valid only if they all are."""

    formsets: tuple[forms.BaseFormSet, ...] = ()

    def rows(self, prefix: str, form: type[forms.Form], items: Sequence[Any], **options: Any) -> forms.BaseFormSet:
        """One form for each item. It is given `item` and the options."""
        kind = forms.formset_factory(form, _OnePerItem, extra=0)
        formset = kind(self.data if self.is_bound else None, prefix=prefix, form_kwargs=options)
        vars(formset).update(items=items)
        self.formsets += (formset,)
        return formset

    def clean(self) -> None:
        for formset in self.formsets:
            for error in formset.non_form_errors()[:1]:
                self.add_error(None, error)
        if any(self.row_fields_in_error()):
            self.add_error(None, "Check the rows that are marked.")

    def row_fields_in_error(self) -> Iterator[forms.BoundField]:
        return (field for formset in self.formsets for row in formset for field in row if field.errors)

    def management(self) -> Iterator[forms.BoundField]:
        """Hidden fields that say how many rows the page had."""
        for formset in self.formsets:
            counts = dict.fromkeys(("TOTAL_FORMS", "INITIAL_FORMS"), formset.total_form_count())
            yield from ManagementForm(prefix=formset.prefix, initial=counts)
