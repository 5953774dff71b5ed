package layout

import (
	"strconv"
	"time"

	"pipit/control/internal/links"
	"pipit/control/internal/transfer/table"
)

// CSVHeader is the first row of Pipit's CSV export.
var CSVHeader = []string{
	"short_url", "domain", "code", "url", "title", "tags", "campaign", "external_id",
	"status", "created_at", "expires_at", "clicks",
}

// The statuses of live links that an import from CSV must not open to everyone.
const (
	statusProtected = "protected"
	statusLimited   = "limited"
)

// CSVRow returns the cells under CSVHeader, safe to open in a spreadsheet.
func (l *ExportLine) CSVRow(now time.Time) []string {
	cells := []string{
		l.ShortURL, l.Domain, l.Code, l.URL, l.Title, joinTags(l.Tags), l.Campaign, l.ExternalID,
		l.status(now), formatTime(l.CreatedAt), formatTime(l.ExpiresAt), strconv.FormatInt(l.Clicks, 10),
	}
	for i, cell := range cells {
		cells[i] = table.Defuse(cell)
	}
	return cells
}

// Status returns what the server would say of the link at the given time.
func Status(l *links.Draft, now time.Time) string {
	stored := links.Link{Settings: l.Settings, Deleted: l.Deleted, Blocked: l.Blocked, Spent: l.Spent}
	return stored.Status(now)
}

func (l *ExportLine) status(now time.Time) string {
	switch status := Status(&l.Draft, now); {
	case status != links.StatusActive:
		return status
	case l.PasswordHash != "":
		return statusProtected
	case l.MaxClicks > 0:
		return statusLimited
	}
	return links.StatusActive
}

func formatTime(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
