package wasm

import (
	"bytes"
	"cmp"
	"context"

	"odw-wasm/core/abi"
	"odw-wasm/wasm/jsonw"
)

// DetectTrigger calls trigger_detect.
func (c *Client) DetectTrigger(ctx context.Context, in abi.TriggerRequest) (abi.Trigger, error) {
	return Call[abi.Trigger](ctx, c, "trigger_detect", in)
}

// ConvertSchema calls schema_convert.
func (c *Client) ConvertSchema(ctx context.Context, in abi.ConvertRequest) (abi.Converted, error) {
	return Call[abi.Converted](ctx, c, "schema_convert", in)
}

// DecodeReply calls schema_decode. It runs on every reply, so the usual case goes round encoding/json.
func (c *Client) DecodeReply(ctx context.Context, in abi.DecodeRequest) (abi.Decoded, error) {
	input := jsonw.Writer{Bytes: make([]byte, 0, len(in.Schema)+len(in.Text)+len(in.Text)/4+128)}
	input.Raw(`{"schema":`).Raw(cmp.Or(string(in.Schema), "null")).Raw(`,"target":`).String(in.Target).Raw(`,"text":`).String(in.Text)
	if in.Literal {
		input.Raw(`,"literal":true`)
	}
	output, err := c.CallRaw(ctx, "schema_decode", input.Raw("}").Bytes)
	if value, valid := bytes.CutPrefix(output, []byte(abi.ValidBefore)); valid {
		return abi.Decoded{Valid: true, Value: bytes.TrimSuffix(value, []byte(abi.ValidAfter))}, nil
	}
	return read[abi.Decoded](output, err)
}

// ValidateValue calls schema_validate.
func (c *Client) ValidateValue(ctx context.Context, in abi.ValidateRequest) (abi.Validated, error) {
	return Call[abi.Validated](ctx, c, "schema_validate", in)
}

// SampleSchema calls schema_sample.
func (c *Client) SampleSchema(ctx context.Context, in abi.SampleRequest) (abi.Sample, error) {
	return Call[abi.Sample](ctx, c, "schema_sample", in)
}

// AdmitConfig calls config_admit.
func (c *Client) AdmitConfig(ctx context.Context, in abi.AdmitRequest) (abi.Admitted, error) {
	return Call[abi.Admitted](ctx, c, "config_admit", in)
}

// RouteModel calls catalog_route.
func (c *Client) RouteModel(ctx context.Context, in abi.RouteRequest) (abi.Route, error) {
	return Call[abi.Route](ctx, c, "catalog_route", in)
}

// ListSources calls catalog_sources.
func (c *Client) ListSources(ctx context.Context, in abi.CatalogRequest) (abi.Sources, error) {
	return Call[abi.Sources](ctx, c, "catalog_sources", in)
}

// ReadListing calls catalog_discover.
func (c *Client) ReadListing(ctx context.Context, in abi.DiscoverRequest) (abi.Listing, error) {
	return Call[abi.Listing](ctx, c, "catalog_discover", in)
}
