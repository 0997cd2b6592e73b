terraform {
  required_version = ">= 1.6"

  # The provider reads OS_CLOUD, or the variables of an openrc file.
  required_providers {
    openstack = {
      source  = "terraform-provider-openstack/openstack"
      version = ">= 1.31, < 4"
    }
  }
}

resource "openstack_compute_instance_v2" "web" {
  count = var.web_count

  name            = "web-${count.index + 1}"
  image_id        = var.image_id
  flavor_id       = var.flavor_id
  key_pair        = var.key_pair
  security_groups = var.security_groups

  network {
    uuid = var.network_id
  }
}

import {
  to = openstack_compute_instance_v2.adopted
  id = var.adopted_id
}

# This configuration did not make the machine, so it neither changes nor deletes it.
resource "openstack_compute_instance_v2" "adopted" {
  name = "adopted"

  lifecycle {
    ignore_changes  = all
    prevent_destroy = true
  }
}
