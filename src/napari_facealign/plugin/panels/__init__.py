"""The folded panels. Each is imported and built when first unfolded, with a project open."""

IMAGES, REVIEW, BLIND, EXCHANGE = "Images", "Review", "Blind check", "Import and export"

# By title, as entry points name them. The digit keys follow this order.
PANELS = {
    IMAGES: "images:ImagesPanel",
    "Landmarks": "landmarks:LandmarksPanel",
    "Tools": "tools:ToolsPanel",
    "Method": "method:MethodPanel",
    REVIEW: "review:ReviewPanel",
    BLIND: "blind:BlindPanel",
    EXCHANGE: "exchange:ExchangePanel",
    "Augment": "augment:AugmentPanel",
    "Open something else": "start:StartPanel",
}
