; nnviz-gui.exe: has our icon, and opens the window with no console.
Target amd64-unicode
Name nnviz
OutFile "${OUT}"
Icon "${ICON}"
RequestExecutionLevel user
SilentInstall silent
VIProductVersion "${VERSION}.0"
VIAddVersionKey FileDescription nnviz
VIAddVersionKey FileVersion "${VERSION}"
!pragma warning disable 9100 ; the owner has named no copyright line
!include FileFunc.nsh

Section
  ${GetParameters} $0
  Exec '"$EXEDIR\${RUNTIME}\pythonw.exe" -c "import sys; from nnviz.cli.gui import main; sys.exit(main())" $0'
  IfErrors 0 +2
    MessageBox MB_ICONSTOP "请先解压整个文件夹，再运行 nnviz。$\n$\nExtract the whole folder first, and then start nnviz."
SectionEnd
