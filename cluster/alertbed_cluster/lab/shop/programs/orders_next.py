"""The next release of orders. It has a defect."""

import orders


def read_settings() -> dict[str, str]:
    settings = orders.read_settings()
    pool_size = settings.get("POOL_SIZE", "4")
    return settings | {"POOL_LIMIT": pool_size + 2}


orders.main(read_settings)
