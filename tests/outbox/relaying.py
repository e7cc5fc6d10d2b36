"""The shop, for `tickwell executor`."""

import os

from tests.outbox.shop import Shop

app = Shop(os.environ["APP"], os.environ["SHOP_DB"], lease="1s", poll="20ms").app
