node default {
  file { '/etc/motd':
    content => "${trusted['certname']} is managed by Puppet.\n",
  }
}
