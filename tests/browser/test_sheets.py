"""A sample of reviewers' sheets, uploaded in a browser."""

from playwright.sync_api import expect

from tests.browser.conftest import PHONE, audit, follow, press
from tests.filedrawer.studies.test_reviewers_sheets import SHEETS


def upload(page, site, name, measure, reference, review=None):
    fields = {"measure": measure, "reference": reference, "treatments": [reference, "Z"]}
    code = f"from tests import making; print(making.review('demo@localhost', **{fields}).pk)"
    review = review or site.python(code).strip()
    page.goto(f"/reviews/{review}/studies/new/")
    page.get_by_label("File", exact=True).set_input_files(SHEETS / name)
    press(page, "Preview")
    return review


def test_an_outcome_is_chosen_and_a_study_left_out_without_javascript(new_page, site):
    page = new_page(PHONE, java_script_enabled=False)
    page.goto(site.entry_link())
    upload(page, site, "many-outcomes.csv", "HR", "Chemo")
    page.get_by_label("OS (3 rows)").check()
    press(page, "Read it with these choices")
    expect(page.get_by_text("Ilvumab against Chemo: 0.78 (0.63 to 0.97)")).to_be_visible()
    page.get_by_label("Leave out HAZEL").check()
    press(page, "Save these studies")
    expect(page.get_by_text("2 studies of 3 treatments, and 1 set aside.")).to_be_visible()
    press(page, "Save these studies")
    expect(page.get_by_text("The studies are saved.")).to_be_visible()


def test_doubts_are_settled_in_one_pass_and_the_next_upload_is_compared(team, site):
    review = upload(team, site, "as-kept/04.csv", "SMD", "waitlist")
    audit(team, "sheet-in-doubt")
    team.get_by_label("Column F (n_rand)").select_option("")
    team.get_by_label("Column G (n_post)").select_option("n")
    press(team, "Read it with these choices")
    expect(team.get_by_text("CBT: mean 14.9 (SD 6.8) in 32 people")).to_be_visible()
    press(team, "Save these studies")
    upload(team, site, "as-kept/04.csv", "SMD", "waitlist", review)
    expect(team.get_by_text("No study was added, removed or changed.")).to_be_visible()
    follow(team, "Discard this upload")
    press(team, "Delete it for good")
    expect(team.get_by_text("04.csv is deleted.")).to_be_visible()


def test_a_study_with_no_result_joins_the_known_missing(team, site):
    upload(team, site, "unreported.csv", "OR", "Placebo")
    audit(team, "sheet-read")
    team.get_by_label("Reef 2003: Placebo (40) and Relanto (41)").check()
    press(team, "Save these studies")
    expect(team.get_by_text("1 is listed, and new runs allow for it.")).to_be_visible()
