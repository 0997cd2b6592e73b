variable "servers" {
  description = "The lab's servers, by short name."
  type        = list(string)
  default     = ["server-1", "server-2", "server-3"]
}

variable "clients" {
  description = "The lab's clients, by short name."
  type        = list(string)
  default     = ["client-1"]
}

module "lab" {
  source   = "../../lab/terraform"
  machines = concat(var.servers, var.clients)
}

locals {
  hosts = { for name, machine in module.lab.machines : name => merge(machine, { vars = { address = machine.address } }) }
}

output "servers" { value = [for name in var.servers : local.hosts[name]] }
output "clients" { value = [for name in var.clients : local.hosts[name]] }
output "machines" { value = module.lab.machines }
output "folder" { value = module.lab.folder }
