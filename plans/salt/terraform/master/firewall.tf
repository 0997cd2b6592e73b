resource "aws_security_group" "role" {
  for_each = toset(["bastion", "master", "minion"])

  name_prefix = "salt-${each.key}-"
  vpc_id      = aws_vpc.salt.id
}

resource "aws_vpc_security_group_egress_rule" "anywhere" {
  for_each = aws_security_group.role

  security_group_id = each.value.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "-1"
}

resource "aws_vpc_security_group_ingress_rule" "ssh_from_outside" {
  for_each = var.ssh_from

  security_group_id = aws_security_group.role["bastion"].id
  cidr_ipv4         = each.key
  ip_protocol       = "tcp"
  from_port         = 22
  to_port           = 22
}

resource "aws_vpc_security_group_ingress_rule" "ssh_from_bastion" {
  for_each = toset(["master", "minion"])

  security_group_id            = aws_security_group.role[each.key].id
  referenced_security_group_id = aws_security_group.role["bastion"].id
  ip_protocol                  = "tcp"
  from_port                    = 22
  to_port                      = 22
}

resource "aws_vpc_security_group_ingress_rule" "salt_from_minions" {
  security_group_id            = aws_security_group.role["master"].id
  referenced_security_group_id = aws_security_group.role["minion"].id
  ip_protocol                  = "tcp"
  from_port                    = 4505
  to_port                      = 4506
}
