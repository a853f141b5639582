import atexit
import os
import shutil
import tempfile

os.environ["FILEDRAWER_HOME"] = tempfile.mkdtemp(prefix="filedrawer-tests-")
atexit.register(shutil.rmtree, os.environ["FILEDRAWER_HOME"], ignore_errors=True)
os.environ["FILEDRAWER_URL"] = "http://localhost"
# Only a database named for the tests is ever touched.
os.environ["DATABASE_URL"] = os.environ.get("FILEDRAWER_TEST_DATABASE_URL", "")
for name in ("FILEDRAWER_SMTP_URL", "FILEDRAWER_SECRET_KEY"):
    os.environ.pop(name, None)

from filedrawer_site.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
