#!/bin/sh
# Sends the CA a request under a new key.
set -eu
PATH=$PATH:/opt/puppetlabs/bin

puppet ssl clean
puppet ssl submit_request
