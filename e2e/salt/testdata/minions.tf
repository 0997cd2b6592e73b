# Takes the place of the AWS resources. Like cloud-init, it starts the real template and does not wait.
variable "lab" { type = any }

resource "terraform_data" "first_boot" {
  for_each = { for id, minion in var.minions : id => minion if minion.install == "user_data" }

  provisioner "local-exec" {
    command = <<-END
      printf %s "$USER_DATA" | ssh -F ${dirname(var.lab[each.key].private_key)}/ssh_config ${each.key} \
        'cat >/tmp/user-data; sudo setsid --fork env INSTALLED_BY=user_data sh -c "sleep 2; sh /tmp/user-data" >/tmp/user-data.log 2>&1'
    END
    environment = {
      USER_DATA = templatefile("${path.module}/user_data.sh.tftpl", {
        id            = each.key
        roles         = each.value.roles
        environment   = each.value.environment
        master        = var.site.master
        master_finger = var.master_finger
        bootstrap     = merge(var.bootstrap, { url = "file:///opt/bootstrap-salt.sh" })
      })
    }
  }
}

output "minions" {
  value = [
    for id, minion in var.minions : {
      id     = var.lab[id].id
      name   = id
      uri    = "ssh://lab@${var.lab[id].name}"
      config = { ssh = { private-key = var.lab[id].private_key } }
      vars   = { roles = minion.roles, environment = minion.environment, user_data = minion.install == "user_data" }
    }
  ]
}
