package openapi

// These are the parts of OpenAPI 3.1 that a document uses.

type document struct {
	Generator  string                          `json:"x-generated-by"`
	OpenAPI    string                          `json:"openapi"`
	Info       info                            `json:"info"`
	Servers    []server                        `json:"servers"`
	Security   []map[string][]string           `json:"security"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components components                      `json:"components"`
}

type info struct {
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Version     string `json:"version"`
}

type server struct {
	URL string `json:"url"`
}

type components struct {
	Schemas         map[string]*schema        `json:"schemas"`
	SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
}

type securityScheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme,omitempty"`
}

type operation struct {
	ID          string              `json:"operationId"`
	Tags        []string            `json:"tags"`
	Summary     string              `json:"summary"`
	Description string              `json:"description,omitempty"`
	Parameters  []parameter         `json:"parameters,omitempty"`
	RequestBody *body               `json:"requestBody,omitempty"`
	Responses   map[string]response `json:"responses"`
}

type parameter struct {
	Name        string  `json:"name"`
	In          string  `json:"in"`
	Description string  `json:"description,omitempty"`
	Required    bool    `json:"required,omitempty"`
	Schema      *schema `json:"schema,omitempty"`
	Content     content `json:"content,omitempty"`
}

type body struct {
	Description string  `json:"description,omitempty"`
	Required    bool    `json:"required"`
	Content     content `json:"content"`
}

type response struct {
	Description string  `json:"description"`
	Content     content `json:"content,omitempty"`
}

// content is by media type.
type content map[string]media

type media struct {
	Schema *schema `json:"schema"`
}

type schema struct {
	Ref         string `json:"$ref,omitempty"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type,omitempty"`
	Format      string `json:"format,omitempty"`

	Const           string    `json:"const,omitempty"`
	Enum            []string  `json:"enum,omitempty"`
	AnyOf           []*schema `json:"anyOf,omitempty"`
	ContentEncoding string    `json:"contentEncoding,omitempty"`

	Minimum   *float64 `json:"minimum,omitempty"`
	Maximum   *float64 `json:"maximum,omitempty"`
	MaxLength *float64 `json:"maxLength,omitempty"`
	MinItems  *float64 `json:"minItems,omitempty"`
	MaxItems  *float64 `json:"maxItems,omitempty"`

	Items      *schema            `json:"items,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`
}
