motd::message: This host serves the shop.
