from django.urls import include, path

from filedrawer_site import views

urlpatterns = [
    path("reviews/<int:review_id>/", views.overview, name="review"),
    path("reviews/<int:review_id>/archive.zip", views.download_archive, name="archive"),
    path("reviews/import/", views.import_archive, name="import-archive"),
    path("health/", views.health, name="health"),
    *(path("", include(f"{app}.urls")) for app in ("accounts", "reviews", "elicitation", "priors", "analysis")),
]
