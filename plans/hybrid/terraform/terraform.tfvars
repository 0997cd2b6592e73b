# Uncomment these and fill them in. variables.tf describes them, and the optional ones.

# adopted_id = "00000000-0000-0000-0000-000000000000"
# image_id   = "00000000-0000-0000-0000-000000000000"
# flavor_id  = "2"
# network_id = "00000000-0000-0000-0000-000000000000"
# key_pair   = "mine"
