resource "aws_instance" "minion" {
  for_each = var.minions

  ami                         = var.site.ami
  instance_type               = each.value.instance_type
  key_name                    = var.site.key_name
  subnet_id                   = var.site.subnet
  vpc_security_group_ids      = [var.site.security_group]
  associate_public_ip_address = false
  tags                        = { Name = each.key }

  user_data = each.value.install != "user_data" ? null : templatefile("${path.module}/user_data.sh.tftpl", {
    id            = each.key
    roles         = each.value.roles
    environment   = each.value.environment
    master        = var.site.master
    master_finger = var.master_finger
    bootstrap     = var.bootstrap
  })

  metadata_options {
    http_tokens = "required"
  }
  root_block_device {
    encrypted = true
  }
  # user_data runs only at first boot, and editing it would restart the machine. The plan makes later changes over SSH.
  lifecycle {
    ignore_changes = [ami, user_data]
  }
}

output "minions" {
  value = [
    for id, machine in aws_instance.minion : {
      id   = machine.id
      name = id
      uri  = "ssh://admin@${machine.private_ip}"
      vars = {
        roles       = var.minions[id].roles
        environment = var.minions[id].environment
        # Whether the machine was made with it, whatever `install` says now.
        user_data = startswith(coalesce(machine.user_data, "none"), "#!")
      }
    }
  ]
}
