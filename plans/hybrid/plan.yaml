starter: 1
description: Make web servers on OpenStack, adopt an older one, and tell them and vSphere's databases of each other
parameters:
  vsphere:
    type: String[1]
    description: The folder of the Terraform configuration that manages the vSphere machines. Its state is only read
  databases:
    type: String[1]
    default: vsphere_virtual_machine.database
    description: Their address in that state
steps:
  # First, so that a wrong folder or address stops the run before anything is created.
  - name: databases
    lookup: ${{ params.databases }}
    dir: ${{ params.vsphere }}
    target_mapping: {name: name, uri: default_ip_address}

  - name: openstack
    terraform: apply
    dir: terraform

  - name: web
    lookup: openstack_compute_instance_v2.web
    dir: terraform
    target_mapping: &instance {name: name, uri: access_ip_v4}

  - name: adopted
    lookup: openstack_compute_instance_v2.adopted
    dir: terraform
    target_mapping: *instance

  - name: addresses
    eval: >-
      {'web': groups.web + groups.adopted, 'databases': groups.databases}
        .transformMap(role, hosts, hosts.transformMapEntry(_, host, {host.name: host.host}))

  - name: introduce
    content: ${{ yaml.encode(steps.addresses.value) }}
    destination: /etc/hybrid/peers.yaml
    mode: "0644"
    targets: [web, adopted, databases]
    run_as: root
return: ${{ steps.addresses.value }}
