package dnsrecords

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/net/publicsuffix"

	"pipit/control/internal/plumbing/outbound"
	"pipit/shared/wire"
)

const lookupTimeout = 4 * time.Second

// Config holds the flags of DNS.
type Config struct {
	VerifyDomains   bool         `help:"A workspace must prove a new domain by a TXT record."`
	PublicAddresses []netip.Addr `placeholder:"IP" help:"The addresses at which visitors reach the edges. Those of the default domain unless set."`
	DNSResolver     string       `name:"dns-resolver" placeholder:"IP:PORT" help:"The DNS server to ask about domains. The system's unless set."`
}

// Validate names the first flag that is wrong.
func (c Config) Validate() error {
	if _, err := netip.ParseAddrPort(c.DNSResolver); err != nil && c.DNSResolver != "" {
		return fmt.Errorf("--dns-resolver: must be an address with its port, such as 192.0.2.53:53, not %q",
			c.DNSResolver)
	}
	return nil
}

// Checker is safe for concurrent use.
type Checker struct {
	config   Config
	resolver *net.Resolver
	// defaultDomain and installation are known only once the database is.
	defaultDomain func() string
	installation  func() int64
}

// New returns a checker.
func New(config Config, defaultDomain func() string, installation func() int64) *Checker {
	c := &Checker{config, net.DefaultResolver, defaultDomain, installation}
	if config.DNSResolver != "" {
		dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, network, config.DNSResolver)
		}
		c.resolver = &net.Resolver{PreferGo: true, Dial: dial}
	}
	return c
}

// The states of a domain's DNS.
const (
	Here      = "here"
	Found     = "found"
	Elsewhere = "elsewhere"
	Missing   = "missing"
	Unknown   = "unknown"
)

// DNSRecord is a record to set.
type DNSRecord struct {
	Type  string `json:"type" enum:"A,AAAA,CNAME"`
	Name  string `json:"name"`
	Value string `json:"value" doc:"Empty if control does not know the edges' public address."`
}

// DNSReport is what a domain needs, and what DNS says now.
type DNSReport struct {
	Records   []DNSRecord `json:"records" doc:"What to set."`
	State     string      `json:"state" enum:"here,found,elsewhere,missing,unknown" doc:"here: every address is the edges'. found: it has addresses, and there are none to compare them with. unknown: DNS did not answer."`
	Addresses []string    `json:"addresses" doc:"What the name resolves to now. Only the operator is shown private addresses."`
	Error     string      `json:"error,omitempty"`
}

// Check looks a name up.
func (c *Checker) Check(ctx context.Context, name string) DNSReport {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	found, err := c.addresses(ctx, name)
	target, edges := c.defaultDomain(), c.config.PublicAddresses
	if target == name || wire.IsLocalName(target) {
		target = ""
	}
	if len(edges) == 0 && target != "" {
		edges, _ = c.addresses(ctx, target) // its own report has the failure
	}
	report := DNSReport{Records: records(name, target, edges), Addresses: []string{}}
	for _, address := range found {
		report.Addresses = append(report.Addresses, address.String())
	}
	switch {
	case err != nil:
		report.State, report.Error = Unknown, err.Error()
	case len(found) == 0:
		report.State = Missing
	case len(edges) == 0:
		report.State = Found
	case slices.ContainsFunc(found, func(a netip.Addr) bool { return !slices.Contains(edges, a) }):
		report.State = Elsewhere
	default:
		report.State = Here
	}
	return report
}

// HidePrivate keeps the operator's network from a workspace, which could register any name of it.
func (r *DNSReport) HidePrivate() {
	for i, text := range r.Addresses {
		if address, _ := netip.ParseAddr(text); !(outbound.Guard{}).Allows(address) {
			r.Addresses[i] = "a private address"
		}
	}
}

// PointsHere reports whether a name leads to the edges, as far as can be told.
func (c *Checker) PointsHere(ctx context.Context, name string) (bool, error) {
	report := c.Check(ctx, name)
	if report.State == Unknown {
		return false, errors.New(report.Error)
	}
	return report.State == Here || report.State == Found, nil
}

// records prefers an alias of target, which follows the edges when they move. A zone's apex can have none.
func records(name, target string, edges []netip.Addr) (all []DNSRecord) {
	if apex, _ := publicsuffix.EffectiveTLDPlusOne(name); target != "" && apex != name {
		return []DNSRecord{{"CNAME", name, target}}
	}
	if len(edges) == 0 {
		return []DNSRecord{{"A", name, ""}}
	}
	for _, address := range edges {
		kind := "AAAA"
		if address.Is4() {
			kind = "A"
		}
		all = append(all, DNSRecord{kind, name, address.String()})
	}
	return all
}

func (c *Checker) addresses(ctx context.Context, name string) ([]netip.Addr, error) {
	found, err := c.resolver.LookupNetIP(ctx, "ip", name+".") // the dot keeps search domains out
	for i := range found {
		found[i] = found[i].Unmap()
	}
	slices.SortFunc(found, netip.Addr.Compare)
	return slices.Compact(found), unlessAbsent(err)
}

// unlessAbsent drops an error that only says that there is no record. Any other loses its cause, which would show
// a workspace the addresses of the operator's network.
func unlessAbsent(err error) error {
	failure, ok := errors.AsType[*net.DNSError](err)
	switch {
	case err == nil || ok && failure.IsNotFound:
		return nil
	case ok && failure.Err == "lame referral": // net's only sign of an empty answer from a server that does not recurse
		return nil
	case ok && failure.IsTimeout:
		return errors.New("DNS did not answer in time")
	}
	return errors.New("the DNS look-up failed")
}
