output "machines" {
  description = "By short name: id, name (the full one), address (inside the lab), uri (from outside) and private_key."
  value       = { for name, machine in terraform_data.machine : name => merge(machine.output, { id = machine.id }) }
}

output "folder" {
  description = "Holds the lab's disks and its ssh_config: ssh -F FOLDER/ssh_config NAME."
  value       = local.folder
}
