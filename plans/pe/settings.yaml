starter: 1
description: The estate's settings, which every plan here reads. Fill in the defaults.
parameters:
  terraform:
    type: Boolean
    default: true
    description: False builds on the hosts in inventory.yaml, and never runs Terraform
  domain:
    type: String[1]
    default: pe.internal
    description: The DNS zone that Terraform makes. Certnames end in it, so it cannot change later
  balancer:
    type: String[1]
    default: puppet.pe.internal
    description: The name that agents use. It goes into certificates, so it cannot change later

  version:
    type: Pattern[/^\d{4}\.\d+\.\d+$/]
    default: 2023.8.5
    description: The PE release. To move an estate to a newer one, change it and run upgrade.yaml
  platform:
    type: String[1]
    default: el-9-x86_64
  sha256:
    type: String
    default: ""
    description: REQUIRED. The checksum of the installer's tarball for that version and platform
  downloads:
    type: String[1]
    default: https://s3.amazonaws.com/pe-builds/released
  licence:
    type: String
    default: ""
    description: The absolute path of your licence file. Without one, PE manages up to 10 nodes
  licence_path:
    type: String[1]
    default: /etc/puppetlabs/license.key
    description: Where PE reads it. Later 2025 releases may want suite-license.lic

  control_repo:
    type: String
    default: ""
    description: REQUIRED. The git URL of a control repository that has a production branch
  deploy_key:
    type: String
    default: ""
    description: For an SSH URL, the absolute path of a private key that can read it
  git_host_keys:
    type: Array[Struct[{name => String[1], type => String[1], key => String[1]}]]
    default: []
    description: For an SSH URL, the git server's host keys

  probe_ranges:
    type: Array[String[1], 1]
    default: [35.191.0.0/16, 130.211.0.0/22]
    description: Where the balancer's health checks come from. These are Google's
  probe_time:
    type: String[1]
    default: 20s
    description: How long the balancer needs to notice that a compiler's health has changed

  install_package:
    type: Array[String[1], 1]
    default: [dnf, install, --assumeyes]
  bolt_packages:
    type: Array[String[1]]
    default: [https://yum.puppet.com/puppet-tools-release-el-9.noarch.rpm, puppet-bolt]
    description: Installed in turn on the CD4PE host, unless it has Bolt. CD4PE needs 3.27.4 or later
  worker_package:
    type: String[1]
    default: podman-docker
    description: Gives the job workers a docker command
  cd4pe_version:
    type: String[1]
    default: 5.10.0
    description: Of the module puppetlabs-cd4peadm
  cd4pe_certificate:
    type: String[1]
    default: /etc/puppetlabs/cd4pe/browser_certs/cert_chain.pem
    description: Where the CD4PE host keeps the certificate chain that it serves
  cd4pe_email:
    type: String
    default: ""
    description: REQUIRED for CD4PE. The login of the user who owns its workspace
  gitlab:
    type: Optional[Struct[{host => String[1], group => String[1], project => String[1]}]]
    default: null
    description: Where CD4PE finds the control repository. Without it, you connect source control yourself

# There is nothing to fill in below.
steps:
  - name: filled_in
    guard: params.sha256.matches('^[0-9a-f]{64}$') && params.control_repo != ''
    message: Fill in sha256 and control_repo in settings.yaml.
  - name: git_access
    guard: params.control_repo.startsWith('http') || params.deploy_key != '' && size(params.git_host_keys) > 0
    message: A control repository over SSH needs deploy_key and git_host_keys in settings.yaml.
  - name: password
    secret: console_password
return: >-
  ${{ merge(params, {
    'password': steps.password.value,
    'as_admin': {'PE_LOGIN': json.encode({'login': 'admin', 'password': steps.password.value, 'lifetime': '8h'})}
  }) }}
