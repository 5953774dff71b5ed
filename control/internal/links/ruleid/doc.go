// Package ruleid decides which rules and variants of an edit are those that the link had, so that each keeps its ID,
// and with it its clicks. A new one gets an ID that the link has never used.
package ruleid
