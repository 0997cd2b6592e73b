output "machines" {
  description = "By short name: id, name (the full one), address (inside the lab), uri (from outside), private_key, and the config that a lookup step logs in with."
  value = {
    for name, machine in terraform_data.machine : name => merge(machine.output, {
      id     = machine.id
      config = { ssh = { private-key = machine.input.private_key } }
    })
  }
}

output "folder" {
  description = "Holds the lab's disks and its ssh_config: ssh -F FOLDER/ssh_config NAME."
  value       = local.folder
}
