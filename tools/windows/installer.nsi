; Installs for the current user alone, so it needs no administrator. build.py gives the definitions.
Target amd64-unicode
Name nnviz
OutFile "${OUT}"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
SetCompressorDictSize 32
BrandingText "nnviz ${VERSION}"

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\nnviz"
!define WINDOW "$INSTDIR\nnviz-gui.exe"
InstallDir "$LOCALAPPDATA\Programs\nnviz"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

!include MUI2.nsh
!include FileFunc.nsh
!include Win\COM.nsh
!include Win\Propkey.nsh
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

LangString RUNNING ${LANG_ENGLISH} "nnviz is running. Close it, and then try again."
LangString RUNNING ${LANG_SIMPCHINESE} "nnviz 正在运行。请先关闭它，然后重试。"
LangString SAVED_RUN ${LANG_ENGLISH} "nnviz file"
LangString SAVED_RUN ${LANG_SIMPCHINESE} "nnviz 文件"
LangString TERMINAL ${LANG_ENGLISH} "nnviz command line"
LangString TERMINAL ${LANG_SIMPCHINESE} "nnviz 命令行"

; Removes our own files, and nothing else that is in the folder. A running program's files cannot be opened to write.
!macro RemoveProgram
  ${Do}
    ClearErrors
    ${If} ${FileExists} "$INSTDIR\${RUNTIME}\python.exe"
      FileOpen $0 "$INSTDIR\${RUNTIME}\python.exe" a
      FileClose $0
      FileOpen $0 "$INSTDIR\${RUNTIME}\pythonw.exe" a
      FileClose $0
    ${EndIf}
    ${IfNot} ${Errors}
      ${Break}
    ${EndIf}
    MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(RUNNING)" /SD IDCANCEL IDRETRY +2
    Abort
  ${Loop}
  RMDir /r "$INSTDIR\${RUNTIME}"
  Delete "$INSTDIR\nnviz.exe"
  Delete "${WINDOW}"
  Delete "$SMPROGRAMS\nnviz.lnk"
  Delete "$SMPROGRAMS\nnviz command line.lnk"
  Delete "$SMPROGRAMS\nnviz 命令行.lnk"
!macroend

; With the window's id on the shortcut, pinning the window to the taskbar pins nnviz and not Python.
Function CreateStartEntry
  !insertmacro ComHlpr_CreateInProcInstance ${CLSID_ShellLink} ${IID_IShellLink} r0 ""
  ${IShellLink::SetPath} $0 '("${WINDOW}")'
  ${IShellLink::SetWorkingDirectory} $0 '("$DOCUMENTS")'
  ${IUnknown::QueryInterface} $0 '("${IID_IPropertyStore}", .r1)'
  System::Call '*${SYSSTRUCT_PROPERTYKEY}(${PKEY_AppUserModel_ID})p.r2'
  System::Call 'oleaut32::SysAllocString(w "${ID}")p.r3'
  System::Call '*${SYSSTRUCT_PROPVARIANT}(${VT_BSTR},,&i8 $3)p.r4'
  ${IPropertyStore::SetValue} $1 '(r2, r4)'
  ${IPropertyStore::Commit} $1 ""
  ${IUnknown::Release} $1 ""
  ${IUnknown::QueryInterface} $0 '("${IID_IPersistFile}", .r1)'
  ${IPersistFile::Save} $1 '("$SMPROGRAMS\nnviz.lnk", 1)'
  ${IUnknown::Release} $1 ""
  ${IUnknown::Release} $0 ""
FunctionEnd

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${FILES}/*"
  WriteUninstaller "$INSTDIR\uninstall.exe"

  CreateDirectory "$SMPROGRAMS"
  Call CreateStartEntry
  SetOutPath "$DOCUMENTS"
  CreateShortcut "$SMPROGRAMS\$(TERMINAL).lnk" "$SYSDIR\cmd.exe" '/k set "PATH=$INSTDIR;%PATH%"' "${WINDOW}"

  WriteRegStr HKCU "Software\Classes\.nnviz" "" nnviz.file
  WriteRegStr HKCU "Software\Classes\nnviz.file" "" "$(SAVED_RUN)"
  WriteRegStr HKCU "Software\Classes\nnviz.file\DefaultIcon" "" "${WINDOW},0"
  WriteRegStr HKCU "Software\Classes\nnviz.file\shell\open\command" "" '"${WINDOW}" "%1"'
  ${RefreshShellIcons}

  WriteRegStr HKCU "${ENTRY}" DisplayName nnviz
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "${WINDOW}"
  WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1

  ; Python compiles each module when it is first imported, which would slow the first start.
  ExecWait '"$INSTDIR\${RUNTIME}\pythonw.exe" -c "import nnviz.cli.gui, nnviz.ui.app.main"'
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  ReadRegStr $0 HKCU "Software\Classes\.nnviz" ""
  ${If} $0 == nnviz.file
    DeleteRegKey HKCU "Software\Classes\.nnviz"
  ${EndIf}
  DeleteRegKey HKCU "Software\Classes\nnviz.file"
  DeleteRegKey HKCU "${ENTRY}"
  ${RefreshShellIcons}
SectionEnd
