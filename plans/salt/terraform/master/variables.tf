# The plan sets all of these.

variable "region" {
  description = "The AWS region."
  type        = string
}

variable "ssh_public_key" {
  description = "Logs in as admin on every machine."
  type        = string
}

variable "ssh_from" {
  description = "The ranges that may reach the bastion."
  type        = set(string)

  validation {
    condition     = alltrue([for range in var.ssh_from : can(cidrnetmask(range))])
    error_message = "Each must be an IPv4 range, such as 203.0.113.7/32."
  }
}
