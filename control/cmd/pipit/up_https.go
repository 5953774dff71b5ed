package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"

	"pipit/control"
	"pipit/control/internal/cli/home"
	"pipit/control/internal/domains"
)

// upHTTPS holds the flags by which `pipit up` faces the internet.
type upHTTPS struct {
	Domain          string `help:"Serve short links at this name, on ports 80 and 443, with a certificate. It needs --acme-email."`
	DashboardDomain string `help:"Serve the dashboard and the API at this other name, on the same ports. It needs --acme-email."`
	TLSListen       string `name:"tls-listen" help:"Address of the short links over HTTPS. :443 with --domain or --dashboard-domain, unless set."`
	TLSDir          string `name:"tls-dir" help:"A folder of certificates for --tls-listen, which win over those that Pipit obtains."`
}

// prepareHTTPS fills in the addresses and URLs that the two names imply.
func (c *upCommand) prepareHTTPS() error {
	if !c.ACME.On() && c.Domain != "" && c.Domain == os.Getenv("PIPIT_DOMAIN") {
		slog.Warn("ignoring PIPIT_DOMAIN, which without --acme-email is taken to be for the client commands")
		c.Domain = ""
	}
	if c.Domain == "" && c.DashboardDomain == "" {
		c.EdgeListen = cmp.Or(c.EdgeListen, "127.0.0.1:8080")
		return nil
	}
	if !c.ACME.On() {
		return errors.New("--acme-email: is required with --domain and --dashboard-domain, " +
			"to obtain their certificates")
	}
	c.EdgeListen, c.TLSListen = cmp.Or(c.EdgeListen, ":80"), cmp.Or(c.TLSListen, ":443")
	if err := c.name("--domain", &c.Domain, "--base-url", &c.BaseURL); err != nil {
		return err
	}
	if err := c.name("--dashboard-domain", &c.DashboardDomain, "--dashboard-url", &c.SignIn.DashboardURL); err != nil {
		return err
	}
	if c.DashboardDomain != "" && !strings.HasPrefix(c.SignIn.DashboardURL, "https://") {
		return errors.New("--dashboard-url: must begin with https:// with --dashboard-domain")
	}
	if c.Domain == c.DashboardDomain {
		return errors.New("--dashboard-domain: must differ from --domain, " +
			"since the dashboard never shares a name with links")
	}
	return nil
}

// name checks a name, if it is set, and gives it its URL. One that is set may differ by its port, as behind a mapping.
func (c *upCommand) name(flag string, name *string, urlFlag string, address *string) (err error) {
	if *name == "" {
		return nil
	}
	given := *name
	*name, err = domains.PublicName(flag, given)
	if err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(c.TLSListen) // a bad one is refused when it is opened
	*address = cmp.Or(*address, strings.TrimSuffix("https://"+net.JoinHostPort(*name, port), ":443"))
	u, err := url.Parse(*address)
	if err == nil && (strings.EqualFold(u.Hostname(), *name) || u.Hostname() == given) {
		return nil
	}
	return fmt.Errorf("%s: %s is not at %s, which %s names; set only one of them", urlFlag, *address, *name, flag)
}

// dashboardListener returns where control takes the connections that the edge passes on.
func (c *upCommand) dashboardListener() (listener control.DashboardListener, err error) {
	if c.DashboardDomain == "" {
		return listener, nil
	}
	listener.Domain = c.DashboardDomain
	return listener, freeAddresses(&listener.Address)
}

// useEncryptionKeys takes the directory's keys. One from a flag replaces the directory's,
// which still opens what it sealed.
func (c *upCommand) useEncryptionKeys(state *home.State) {
	if c.EncryptionKey == "" {
		c.EncryptionKey = state.EncryptionKey
		c.PreviousEncryptionKey = cmp.Or(c.PreviousEncryptionKey, state.PreviousEncryptionKey)
		return
	}
	c.PreviousEncryptionKey = cmp.Or(c.PreviousEncryptionKey, state.EncryptionKey)
}

func isEncryptionKey(variable string) bool {
	return strings.HasPrefix(variable, "PIPIT_ENCRYPTION_KEY") ||
		strings.HasPrefix(variable, "PIPIT_PREVIOUS_ENCRYPTION_KEY")
}

// edgeHTTPS returns the edge's flags. Each is given, so that no variable meant for `up` reaches the edge.
func (c *upCommand) edgeHTTPS(dashboard control.DashboardListener) []string {
	return []string{
		"--tls-listen=" + c.TLSListen, "--tls-dir=" + c.TLSDir,
		"--dashboard-address=" + dashboard.Address, "--dashboard-url=" + c.SignIn.DashboardURL,
	}
}

// httpsNote is the greeting's paragraph on certificates.
func (c *upCommand) httpsNote() string {
	if !c.ACME.On() {
		return ""
	}
	return `A name gets its certificate within moments, once its DNS record leads here and ports 80 and 443 are open.
The log tells of each, and "` + os.Args[0] + ` domains" says what is missing.

`
}
