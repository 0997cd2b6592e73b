# Only the bastion can be reached from outside. The other machines go out through the NAT gateway.

data "aws_availability_zones" "usable" {
  state = "available"
  filter {
    name   = "opt-in-status"
    values = ["opt-in-not-required"]
  }
}

resource "aws_vpc" "salt" {
  cidr_block = "10.82.0.0/16"
  tags       = { Name = "salt" }
}

resource "aws_subnet" "side" {
  for_each = { public = 0, private = 1 }

  vpc_id            = aws_vpc.salt.id
  cidr_block        = cidrsubnet(aws_vpc.salt.cidr_block, 4, each.value)
  availability_zone = data.aws_availability_zones.usable.names[0]
  tags              = { Name = "salt-${each.key}" }

  lifecycle {
    ignore_changes = [availability_zone]
  }
}

resource "aws_internet_gateway" "salt" {
  vpc_id = aws_vpc.salt.id
}

resource "aws_eip" "nat" {
  domain = "vpc"
}

resource "aws_nat_gateway" "salt" {
  allocation_id = aws_eip.nat.id
  subnet_id     = aws_subnet.side["public"].id
  depends_on    = [aws_internet_gateway.salt]
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.salt.id
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.salt.id
  }
}

resource "aws_route_table" "private" {
  vpc_id = aws_vpc.salt.id
  route {
    cidr_block     = "0.0.0.0/0"
    nat_gateway_id = aws_nat_gateway.salt.id
  }
}

resource "aws_route_table_association" "side" {
  for_each = { public = aws_route_table.public.id, private = aws_route_table.private.id }

  subnet_id      = aws_subnet.side[each.key].id
  route_table_id = each.value
}
