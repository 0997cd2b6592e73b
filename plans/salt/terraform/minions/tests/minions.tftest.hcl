# `terraform test` runs this with no account: the provider checks the resources, and their results are made up.
mock_provider "aws" {}

variables {
  region        = "eu-west-1"
  site          = { ami = "ami-1", key_name = "key", subnet = "subnet-1", security_group = "sg-1", master = "10.82.16.4" }
  master_finger = "ab:cd"
  bootstrap     = { url = "https://example.com/bootstrap-salt.sh", sha256 = "00", version = "3006" }
  minions = {
    api-1   = { roles = ["api", "cron"], environment = "develop", install = "user_data" }
    mongo-1 = { roles = ["mongo"], environment = "develop", install = "ssh" }
  }
}

run "both_ways_to_install" {
  assert {
    condition     = !anytrue([for machine in aws_instance.minion : machine.associate_public_ip_address])
    error_message = "No minion may have a public address."
  }
  assert {
    condition = jsondecode(regex("(?m)^\\{.*", aws_instance.minion["api-1"].user_data)) == {
      id             = "api-1"
      master         = "10.82.16.4"
      master_finger  = "ab:cd"
      rejected_retry = true
      grains         = { roles = ["api", "cron"], environment = "develop" }
    }
    error_message = "user_data must hold the grains, the master and its fingerprint."
  }
  assert {
    condition     = [for minion in output.minions : minion.vars.user_data] == [true, false]
    error_message = "The plan must wait for user_data only where there is some."
  }
}
