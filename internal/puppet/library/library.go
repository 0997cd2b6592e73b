// Package library holds the functions of Puppet and of its stdlib module that plans use.
package library

import "starter/internal/puppet"

// New returns a registry with all of them, to which more can be added.
func New() *puppet.Registry { return puppet.NewRegistry() }
