package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"pipit/control/internal/certificates"
	"pipit/control/internal/cli/display"
	"pipit/control/internal/dnsrecords"
	"pipit/control/internal/domains"
)

// hostingFields are a domain's DNS and certificate, as pairs of label and value.
func hostingFields(d domains.View) [][]string {
	c := d.Certificate
	return fields("DNS record", recordsOf(d.DNS), "DNS now", answerOf(d.DNS), "Certificate", c.State,
		"Valid until", display.Time(c.ExpiresAt), "Renewal", display.Time(c.RenewsAt),
		"Last error", c.Error, "Next try", display.Time(c.NextTryAt))
}

func recordsOf(report *dnsrecords.DNSReport) string {
	if report == nil {
		return ""
	}
	var all []string
	for _, record := range report.Records {
		all = append(all, record.Type+" "+cmp.Or(record.Value, "(your edges' address)"))
	}
	return strings.Join(all, ", ")
}

func answerOf(report *dnsrecords.DNSReport) string {
	if report == nil {
		return ""
	}
	addresses := strings.Join(report.Addresses, ", ")
	switch report.State {
	case dnsrecords.Unknown:
		return report.Error
	case dnsrecords.Missing:
		return "no address"
	case dnsrecords.Found:
		return addresses
	}
	return addresses + " (" + report.State + ")"
}

// certificateOf is a cell of the list. The last error is in it, so it comes last.
func certificateOf(c certificates.Certificate) string {
	cell := c.State
	if c.ExpiresAt != nil {
		cell += ", ends " + c.ExpiresAt.Format(time.DateOnly)
	}
	if c.Error != "" {
		cell += ": " + c.Error
	}
	return cell
}

type retryDomain struct{ domainName }

func (c *retryDomain) Run(ctx context.Context, s *session) error {
	return show(ctx, s, at("domains", c.Name, "retry").post(), noBody, describeDomain)
}
