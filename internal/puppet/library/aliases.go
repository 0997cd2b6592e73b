package library

const (
	label  = `[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?`
	octet  = `(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	ipv4   = octet + `(?:\.` + octet + `){3}`
	group  = `\h{1,4}`
	groups = `(?:` + group + `(?::` + group + `){0,6})?`
	ipv6   = `(?:(?:` + group + `:){7}` + group + `|(?:` + group + `:){6}` + ipv4 + `|` + groups + `::(?:` + groups + `|(?:` + group + `:){0,5}` + ipv4 + `))`
)

// stdlibAliases are the types of stdlib that plans use most. Bolt brings that module along, so
// projects rely on them without having it on their module path.
var stdlibAliases = [][2]string{
	{"Absolutepath", `Variant[Stdlib::Windowspath, Stdlib::Unixpath]`},
	{"Unixpath", `Pattern[/\A\/(?!\/)[^\n\x00]*\z/]`},
	{"Windowspath", `Pattern[/\A(?:[a-zA-Z]:[\\\/]|[\\\/]{2}[^\\\/]+[\\\/][^\\\/]).*\z/]`},
	{"Filemode", `Pattern[/\A(?:[0-7]{1,4}|(?:[ugoa]*(?:[-+=](?:[rwxXst]*|[ugo]))+|[-+=][0-7]+)(?:,[ugoa]*(?:[-+=](?:[rwxXst]*|[ugo]))+)*)\z/]`},
	{"Fqdn", `Pattern[/\A` + label + `(?:\.` + label + `)*\z/]`},
	{"Host", `Variant[Stdlib::Fqdn, Stdlib::IP::Address::V4, Stdlib::IP::Address::V6::Nosubnet]`},
	{"HTTPUrl", `Pattern[/(?i:\Ahttps?:\/\/.*\z)/]`},
	{"HTTPSUrl", `Pattern[/(?i:\Ahttps:\/\/.*\z)/]`},
	{"Port", `Integer[0, 65535]`},
	{"Port::Privileged", `Integer[1, 1023]`},
	{"Port::Unprivileged", `Integer[1024, 65535]`},
	{"Port::User", `Integer[1024, 49151]`},
	{"Port::Registered", `Stdlib::Port::User`},
	{"Port::Dynamic", `Integer[49152, 65535]`},
	{"Port::Ephemeral", `Stdlib::Port::Dynamic`},
	{"Email", `Pattern[/\A[\w.!#$%&'*+\/=?^\x60{|}~-]+@` + label + `(?:\.` + label + `)*\z/]`},
	{"MAC", `Pattern[/\A\h\h(?:(?:[:-]\h\h){5}|(?:[:-]\h\h){19})\z/]`},
	{"Base64", `Pattern[/\A[a-zA-Z0-9+\/]+=?=?\z/]`},
	{"Datasize", `Pattern[/(?i:^\d+(?:[kmgt]|[kmgt]?b)$)/]`},
	{"Yes_no", `Pattern[/(?i:\A(?:yes|no)\z)/]`},
	{"Filesource", `Variant[Stdlib::Absolutepath, Stdlib::HTTPUrl, Pattern[/\A(?:file:\/\/|puppet:\/\/[\w.-]*)\/[^\/\n\x00][^\n\x00]*\z/]]`},
	{"Ensure::File", `Enum['absent', 'directory', 'file', 'link', 'present']`},
	{"Ensure::Service", `Enum['running', 'stopped']`},
	{"IP::Address", `Variant[Stdlib::IP::Address::V4, Stdlib::IP::Address::V6]`},
	{"IP::Address::Nosubnet", `Variant[Stdlib::IP::Address::V4::Nosubnet, Stdlib::IP::Address::V6::Nosubnet]`},
	{"IP::Address::V4", `Variant[Stdlib::IP::Address::V4::Nosubnet, Stdlib::IP::Address::V4::CIDR, Pattern[/\A` + ipv4 + `\/` + ipv4 + `\z/]]`},
	{"IP::Address::V4::CIDR", `Pattern[/\A` + ipv4 + `\/(?:3[0-2]|[12]?\d)\z/]`},
	{"IP::Address::V4::Nosubnet", `Pattern[/\A` + ipv4 + `\z/]`},
	{"IP::Address::V6", `Pattern[/\A` + ipv6 + `(?:\/(?:12[0-8]|1[01]\d|[1-9]?\d))?\z/]`},
	{"IP::Address::V6::CIDR", `Pattern[/\A` + ipv6 + `\/(?:12[0-8]|1[01]\d|[1-9]?\d)\z/]`},
	{"IP::Address::V6::Nosubnet", `Pattern[/\A` + ipv6 + `\z/]`},
}
