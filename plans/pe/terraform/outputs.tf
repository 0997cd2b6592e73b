output "hosts" {
  description = "By role, then by short name: the certname, where to log in, and the id that a replacement does not inherit."
  value = {
    for role in ["primary", "replica", "compiler", "cd4pe", "worker"] : role => {
      for name, machine in google_compute_instance.machine : name => {
        name        = machine.hostname
        uri         = "ssh://${var.ssh_user}@${try(machine.network_interface[0].access_config[0].nat_ip, machine.network_interface[0].network_ip)}"
        instance_id = machine.instance_id
      } if var.roles[name] == role
    }
  }
}

output "balancer_address" {
  description = "Where the balancer's name leads."
  value       = one(local.records[var.balancer])
}

output "roles" {
  description = "The estate's shape, which the plans read back before they change it."
  value       = var.roles
}
