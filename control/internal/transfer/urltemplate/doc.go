// Package urltemplate fills a URL such as https://example.com/offer?u={id} from
// a row's values. No value can change the URL's structure.
package urltemplate
