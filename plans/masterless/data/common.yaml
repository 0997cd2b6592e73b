motd::message: Managed by Puppet. Local changes are overwritten.
