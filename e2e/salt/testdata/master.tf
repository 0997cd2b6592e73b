# Takes the place of the AWS resources. Only the bastion has an address that works outside the lab.
variable "lab" { type = any }

locals {
  login = { ssh = { private-key = var.lab.bastion.private_key } }
}

output "bastion" {
  value = { id = var.lab.bastion.id, name = "salt-bastion", uri = var.lab.bastion.uri, config = local.login }
}

output "master" {
  value = {
    id   = var.lab.master.id, name = "salt-master", uri = "ssh://lab@${var.lab.master.name}", config = local.login
    vars = { address = var.lab.master.address }
  }
}

output "site" {
  value = { ami = "", key_name = "", subnet = "", security_group = "", master = var.lab.master.address }
}
