<!-- Doxygen's usual pages, but with each description first and without the lists of includes. -->
<doxygenlayout version="1.0">
  <navindex>
    <tab type="mainpage" title="Overview"/>
    <tab type="filelist" title="Headers" intro="Each header, and what it is for."/>
    <tab type="classlist" title="Classes" intro="Each class and struct, by namespace."/>
    <tab type="namespacemembers" title="Functions"/>
  </navindex>
  <class>
    <includes/>
    <detaileddescription title="Description"/>
    <memberdecl>
      <nestedclasses/><publictypes/><publicattributes title="Fields"/><publicmethods/>
      <publicstaticmethods/><publicstaticattributes/><protectedmethods/>
    </memberdecl>
    <memberdef><typedefs/><enums/><variables/><constructors/><functions/></memberdef>
  </class>
  <file>
    <detaileddescription title="Description"/>
    <memberdecl><classes/><concepts/><typedefs/><enums/><functions/><variables/></memberdecl>
  </file>
</doxygenlayout>
