# The plan sets all of these.

variable "region" {
  description = "The AWS region."
  type        = string
}

variable "site" {
  description = "The output of that name from the master's module."
  type        = object({ ami = string, key_name = string, subnet = string, security_group = string, master = string })
}

variable "minions" {
  description = "By minion id. `install` is user_data or ssh."
  type = map(object({
    roles         = list(string)
    environment   = string
    install       = string
    instance_type = optional(string, "t3.small")
  }))

  validation {
    condition     = alltrue([for id in keys(var.minions) : can(regex("^[A-Za-z0-9][\\w.-]*$", id))])
    error_message = "A minion's id is letters, digits, dots and hyphens."
  }
}

variable "master_finger" {
  description = "The fingerprint of the master's key."
  type        = string
}

variable "bootstrap" {
  description = "Where bootstrap-salt.sh is, its checksum, and the version of Salt to install."
  type        = object({ url = string, sha256 = string, version = string })

  validation {
    condition     = alltrue([for text in values(var.bootstrap) : !strcontains(text, "'")])
    error_message = "These go into a shell script between single quotes, so they cannot hold one."
  }
}
