package layout

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"pipit/control/internal/campaigns"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/transfer/table"
)

// ExportLine is a link's line in Pipit's export. The last line is read as one too, for its count.
type ExportLine struct {
	Type     string `json:"type"`
	ShortURL string `json:"short_url"`
	Links    int64  `json:"links,omitempty"`
	links.Draft
}

// DomainLine is a domain's line in an export.
type DomainLine struct {
	Type    string `json:"type"`
	Default bool   `json:"default"`
	domains.Draft
}

// CampaignLine is a campaign's line in an export.
type CampaignLine struct {
	Type string `json:"type"`
	campaigns.Draft
}

// EndLine is an export's last line.
type EndLine struct {
	Type  string `json:"type"`
	Links int64  `json:"links"`
}

// ErrCutShort is returned for an export that lacks its last line.
var ErrCutShort = errors.New(`the export is cut short: its last line, {"type":"end",…}, is missing or damaged`)

// exportDecoder reads the lines after the first. It refuses a field that it
// does not know, rather than lose it.
type exportDecoder struct {
	links  int64
	broken int64 // lines that may have been links
	ended  bool
	stated int64
}

func checkExportVersion(version json.RawMessage) error {
	if n, err := table.ParseCount(cellOf(version)); err != nil || n != 1 {
		return fmt.Errorf("the export has format %.20s, and this Pipit reads format 1; upgrade it", version)
	}
	return nil
}

func isExportLine(object map[string]json.RawMessage) bool {
	kind := string(object["type"])
	return kind == `"link"` && object["short_url"] != nil || kind == `"domain"` || kind == `"campaign"`
}

func (d *exportDecoder) decode(e entry) ([]Record, error) {
	if d.ended {
		return nil, errors.New("more follows the export's last line; put each export in a file of its own")
	}
	var head struct {
		Type string `json:"type"`
	}
	if e.fault == nil {
		e.fault = describeJSON(json.Unmarshal(e.text, &head))
	}
	var record Record
	switch head.Type {
	case "link":
		d.links++
		line, err := jsonbody.Decode[ExportLine](e.text)
		if err == nil {
			line.Domain, err = DomainName(line.Domain)
		}
		record.Link, e.fault = &line.Draft, err
	case "domain":
		line, err := jsonbody.Decode[DomainLine](e.text)
		if err == nil {
			line.Name, err = DomainName(line.Name)
		}
		record.Domain, e.fault = &line, err
	case "campaign":
		line, err := jsonbody.Decode[CampaignLine](e.text)
		record.Campaign, e.fault = &line.Draft, err
	case "end":
		var line ExportLine
		err := describeJSON(json.Unmarshal(e.text, &line))
		d.ended, d.stated = true, line.Links
		return nil, err
	default:
		d.broken++
		if e.fault == nil {
			e.fault = fmt.Errorf("type: %.40q is not domain, campaign, link or end", head.Type)
		}
	}
	if e.fault != nil {
		record = Record{Fault: e.fault}
	}
	return []Record{record}, nil
}

func (d *exportDecoder) finish() error {
	switch {
	case !d.ended:
		return fmt.Errorf("%w; export again", ErrCutShort)
	case d.stated < d.links || d.stated > d.links+d.broken:
		return fmt.Errorf("the export's last line counts %d links, but it has %d; "+
			"if you edited it, correct that number", d.stated, d.links)
	}
	return io.EOF
}
