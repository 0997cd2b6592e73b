output "bastion" {
  value = {
    id   = aws_instance.base["bastion"].id
    name = "salt-bastion"
    uri  = "ssh://admin@${aws_instance.base["bastion"].public_ip}"
  }
}

output "master" {
  value = {
    id   = aws_instance.base["master"].id
    name = "salt-master"
    uri  = "ssh://admin@${aws_instance.base["master"].private_ip}"
    vars = { address = aws_instance.base["master"].private_ip }
  }
}

output "site" {
  description = "What the minions' module needs."
  value = {
    ami            = data.aws_ami.debian.id
    key_name       = aws_key_pair.operator.key_name
    subnet         = aws_route_table_association.side["private"].subnet_id
    security_group = aws_security_group.role["minion"].id
    master         = aws_instance.base["master"].private_ip
  }
}
