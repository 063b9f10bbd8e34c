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
  widgets:
    - command: napari-facealign.dock
      display_name: Landmarks
  readers:
    - command: napari-facealign.read
      filename_patterns: ["*.facealign"]
      accepts_directories: true
  sample_data:
    - command: napari-facealign.sample
      key: faces
      display_name: Synthetic faces
  menus:
    napari/layers/annotate:
      - command: napari-facealign.dock
