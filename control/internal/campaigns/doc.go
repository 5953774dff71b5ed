// Package campaigns keeps named groups of links, and changes all links of one as a job.
package campaigns
