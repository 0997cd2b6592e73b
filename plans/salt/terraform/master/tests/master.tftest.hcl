# `terraform test` runs this with no account: the provider checks the resources, and their results are made up.
mock_provider "aws" {
  mock_data "aws_availability_zones" {
    defaults = { names = ["eu-west-1a"] }
  }
  mock_resource "aws_instance" {
    defaults = { private_ip = "10.82.16.4", public_ip = "203.0.113.4" }
  }
}

variables {
  region         = "eu-west-1"
  ssh_public_key = "ssh-ed25519 AAAA"
  ssh_from       = ["203.0.113.7/32"]
}

run "only_the_bastion_is_public" {
  assert {
    condition     = [for role, machine in aws_instance.base : role if machine.associate_public_ip_address] == ["bastion"]
    error_message = "Only the bastion may have a public address."
  }
  assert {
    condition     = output.bastion.uri == "ssh://admin@203.0.113.4" && output.master.uri == "ssh://admin@10.82.16.4"
    error_message = "The bastion is reached at its public address, and the master at its private one."
  }
}
