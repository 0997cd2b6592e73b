data "aws_ami" "debian" {
  most_recent = true
  owners      = ["136693071363"] # Debian's own account
  filter {
    name   = "name"
    values = ["debian-12-amd64-*"]
  }
}

resource "aws_key_pair" "operator" {
  key_name_prefix = "salt-"
  public_key      = var.ssh_public_key
}

resource "aws_instance" "base" {
  for_each = {
    bastion = { side = "public", instance_type = "t3.micro" }
    master  = { side = "private", instance_type = "t3.medium" }
  }

  ami                         = data.aws_ami.debian.id
  instance_type               = each.value.instance_type
  key_name                    = aws_key_pair.operator.key_name
  subnet_id                   = aws_route_table_association.side[each.value.side].subnet_id
  vpc_security_group_ids      = [aws_security_group.role[each.key].id]
  associate_public_ip_address = each.value.side == "public"
  tags                        = { Name = "salt-${each.key}" }

  metadata_options {
    http_tokens = "required"
  }
  root_block_device {
    encrypted = true
  }
  lifecycle {
    ignore_changes = [ami]
  }
}
