variable "adopted_id" {
  description = "The id of an instance that exists already, as `openstack server list` shows it."
  type        = string
}

variable "image_id" {
  description = "The web servers' image."
  type        = string
}

variable "flavor_id" {
  description = "The web servers' flavour."
  type        = string
}

variable "network_id" {
  description = "A network whose addresses this machine can reach."
  type        = string
}

variable "key_pair" {
  description = "The name of the key pair whose private key you log in with."
  type        = string
}

variable "security_groups" {
  description = "One of them must admit SSH from this machine."
  type        = list(string)
  default     = ["default"]
}

variable "web_count" {
  description = "How many web servers to make."
  type        = number
  default     = 2
}
