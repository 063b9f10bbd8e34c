name: napari-facealign
display_name: FaceAlign
categories: [Annotation]
contributions:
  commands:
    - id: napari-facealign.dock
      title: Label landmarks
      python_name: napari_facealign.plugin.dock:Dock
    - id: napari-facealign.read
      title: Label the images in a folder
      python_name: napari_facealign.plugin.launch:get_reader
    - id: napari-facealign.sample
      title: Label the synthetic faces
      python_name: napari_facealign.plugin.launch:open_sample
    - id: napari-facealign.london
      title: Label the London faces
      python_name: napari_facealign.plugin.launch:open_london
    - id: napari-facealign.read_labels
      title: Read a landmark file
      python_name: napari_facealign.plugin.label_files:get_reader
    - id: napari-facealign.write_labels
      title: Write a landmark file
      python_name: napari_facealign.plugin.label_files:write_layer
  widgets:
    - command: napari-facealign.dock
      display_name: Landmarks
  readers:
    - command: napari-facealign.read
      filename_patterns: ["*.facealign"]
      accepts_directories: true
    - command: napari-facealign.read_labels
      filename_patterns:
        ["*.tps", "*.pts", "*.asf", "*.ljson", "*.tem", "*.slp", "*.xml", "*.json", "*.csv", "*.txt"]
      accepts_directories: false
  writers:
    # napari's own writer keeps plain .csv and, as it takes fewer layer types, stays the default.
    - command: napari-facealign.write_labels
      display_name: Landmarks
      layer_types: [points, "image?"]
      filename_extensions:
        [.landmarks.csv, .tps, .pts, .asf, .ljson, .tem, .slp, .xml, .json, .txt]
  sample_data:
    - command: napari-facealign.sample
      key: faces
      display_name: Synthetic faces
    - command: napari-facealign.london
      key: london
      display_name: London faces (downloads 37 MB)
  menus:
    napari/layers/annotate:
      - command: napari-facealign.dock
